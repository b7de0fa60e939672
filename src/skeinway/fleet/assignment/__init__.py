"""Assigning drones to slots."""
