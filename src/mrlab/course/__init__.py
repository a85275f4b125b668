"""The instructor's side: the handout, a whole class, and exports. Students' copies lack it."""
