"""Reports as files: the timeline page, and traces for Perfetto."""
