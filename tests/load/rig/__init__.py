"""What the bench and the soak both stand on."""
