"""Optional calls inside the process of an agent."""
