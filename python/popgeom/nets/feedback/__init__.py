"""Networks with long-range modulatory feedback (Konkle and Alvarez 2023)."""
