"""How the book shows results: sentences, tables, figures and explorers.

Matplotlib, IPython and ipywidgets are loaded on first use, not on import.
"""

from .explorers import explore
from .figures import figure
from .style import COLORS, STYLES, use_book_style
from .tables import table
from .text import Markup, say

__all__ = [
    "COLORS",
    "STYLES",
    "Markup",
    "explore",
    "figure",
    "say",
    "table",
    "use_book_style",
]
