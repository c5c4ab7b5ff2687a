"""From settings to published versions: run notebooks in batches, then check and share them.

The command reads and checks the data, and decides what must be built (`plan`). Each report goes to
a worker process (`pool`, `worker`), which drives a kernel through papermill and renders the result
(`build`). Only the command writes to the outputs (`versions`, `index`).
"""
