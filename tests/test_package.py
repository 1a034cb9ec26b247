import subprocess
import sys

import stein_helpers as sh


def test_the_statistics_load_no_display_library():
    script = (
        "import sys, stein_helpers as sh;"
        "fit = sh.PoissonGamma.fit([1, 5, 9, 2, 14]); fit.table(); print(fit);"
        "loaded = {'matplotlib', 'ipywidgets', 'IPython', 'sphinx'} & set(sys.modules);"
        "assert not loaded, loaded"
    )
    subprocess.run([sys.executable, "-c", script], check=True, capture_output=True)


def test_every_public_name_is_documented():
    assert [name for name in sh.__all__ if not getattr(sh, name).__doc__] == []
