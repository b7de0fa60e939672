"""The followers: a potential-field controller behind a safety filter."""
