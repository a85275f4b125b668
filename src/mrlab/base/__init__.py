"""What every layer needs: errors, text, digests, paths, and facts about the machine."""
