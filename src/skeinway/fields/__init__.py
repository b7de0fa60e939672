"""The potential-field forces of the formation paper."""
