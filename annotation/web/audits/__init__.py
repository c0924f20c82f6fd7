"""Planning an audit of a judge, and the outputs that were audited."""
