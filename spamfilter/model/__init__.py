"""The model: lessons, the counts that they add up to, and keeping both in step with a store."""
