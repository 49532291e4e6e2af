"""Speed and memory, beside peers. docs/performance.md gives the method."""
