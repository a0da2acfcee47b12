"""Data-driven directions and benchmarking, after Daraio and Simar (2014)."""
