"""Full-batch node classification, shared by the demo and the benchmarks. Not a public API yet."""
