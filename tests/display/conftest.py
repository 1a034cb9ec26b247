from types import SimpleNamespace

import pytest


@pytest.fixture
def shown(monkeypatch):
    """Collect what a notebook would be sent."""
    outputs = []

    def display(item, metadata=None):
        data = item._repr_mimebundle_()
        outputs.append(SimpleNamespace(item=item, data=data, metadata=metadata))

    monkeypatch.setattr("IPython.display.display", display)
    return outputs
