"""What a mission file may say, as pydantic models."""
