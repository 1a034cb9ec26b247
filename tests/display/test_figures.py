import base64
import io
import subprocess
import sys

import matplotlib.pyplot as plt
import numpy as np
import pytest
from PIL import Image

from stein_helpers.display import STYLES, figure, say, use_book_style


@pytest.fixture
def draw():
    def draw():
        fig, ax = plt.subplots()
        for slope, style in enumerate(STYLES.values()):
            ax.plot([0, 1], [0, slope], **style)
        ax.legend()
        return fig

    with plt.rc_context():
        use_book_style()
        yield draw
    plt.close("all")


def test_figure_is_shown_with_its_words_and_closed(shown, draw):
    fig = draw()
    figure(fig, caption="Ten $x$.", alt="Ten lines.")
    picture, caption = shown
    assert picture.metadata["image/png"]["alt"] == "Ten lines."
    assert caption.data["text/markdown"] == "Ten $x$."
    assert not plt.fignum_exists(fig.number)


def test_stored_image_is_stable_small_and_close_to_savefig(shown, draw):
    for _ in range(2):
        figure(draw(), caption="Lines.", alt="Ten lines.")
    assert shown[0].data == shown[2].data

    stored = io.BytesIO(base64.b64decode(shown[0].data["image/png"]))
    saved = io.BytesIO()
    draw().savefig(saved, dpi=150)
    assert len(stored.getvalue()) < len(saved.getvalue()) / 2
    ours, theirs = (
        np.array(Image.open(f).convert("RGB"), int) for f in (stored, saved)
    )
    assert np.abs(ours - theirs).mean() < 1
    assert ours[0, 0].tolist() == [255, 255, 255]


def test_bad_input_is_refused(draw):
    with pytest.raises(ValueError, match="alt must"):
        figure(draw(), caption="Lines.", alt=" ")
    with pytest.raises(TypeError, match="Figure, not Axes"):
        figure(draw().axes[0], caption="Lines.", alt="Ten lines.")
    with pytest.raises(TypeError, match="string, not float"):
        say(0.5)


def test_importing_the_display_loads_no_graphics():
    code = "import sys, stein_helpers.display; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"matplotlib", "IPython", "ipywidgets"} & set(loaded)
