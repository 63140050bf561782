"""From a result to its report: a page, figures, tables and result.json. See docs/reports.md."""
