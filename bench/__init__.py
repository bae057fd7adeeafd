"""./dev bench: Weir beside its baselines, on real servers. See docs/performance.md."""
