name: two-clouds
runtime: python
