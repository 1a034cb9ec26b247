"""Speed, robustness and coverage, measured beside the peers. Run by ``make bench``."""
