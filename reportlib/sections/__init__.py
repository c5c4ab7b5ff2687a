"""The chapters of a report: a portfolio in; findings, tables and figures out."""
