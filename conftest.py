"""Settings shared by the tests, the docstring examples and nbval's kernels."""

import os

import matplotlib
from hypothesis import settings

from tools.notebooks import kernel_environment

os.environ.update(kernel_environment("still"))
matplotlib.use("agg")

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")
