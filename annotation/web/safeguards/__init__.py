"""A study's practice and gold items, its crowd link and its timesheet."""
