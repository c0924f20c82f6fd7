"""Who is asking and what they may do: roles, links, tokens, admins, and the log of what they did."""
