// Built with each sanitizer. If even this fails, the host is at fault and not the submission.
int main() { return 0; }
