"""Results in, matplotlib figures out. Charts compute no statistic."""
