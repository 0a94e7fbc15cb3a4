"""Pictures. Each ``plot_*`` function takes and returns matplotlib axes; files are drawn without pyplot or a display."""
