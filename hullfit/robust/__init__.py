"""How far deterministic scores hold: partial and conditional frontiers, and resampling."""
