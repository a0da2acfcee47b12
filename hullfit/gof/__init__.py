"""How far behaviour is from optimising, which model the data favour, and how sure that is."""
