"""Reading Quarto chapters: cells, results and printed formulas, at their true lines."""
