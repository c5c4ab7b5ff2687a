"""From settings to published versions: plan the reports, run their notebooks and render them.

The command reads and checks the data, and decides what must be built (`plan`, `batch`). Each job
goes to a worker process (`pool`, `worker`), which runs the notebook through papermill (`execute`)
in a kernel of its own (`provisioner`, `kernels`, `launcher`) and renders the result (`build`). Only
the command writes to the store.
"""
