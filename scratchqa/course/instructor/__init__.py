"""An instructor's side of a course: from its plan to the gradebook."""
