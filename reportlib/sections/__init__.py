"""One module for each chapter: a portfolio in; findings, tables and figures out."""
