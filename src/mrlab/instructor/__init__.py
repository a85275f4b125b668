"""What only an instructor gets: the handout, a class, gradebooks, exports, the audit."""
