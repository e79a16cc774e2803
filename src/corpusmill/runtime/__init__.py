"""How a job uses the machine: its cores, devices, compiler and optional libraries."""
