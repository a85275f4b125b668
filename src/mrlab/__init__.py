"""The grader of the MapReduce lab, and the commands around it."""
