mrlab_plugin(probe grader "probe/app.cc;probe/link.cc;probe/renames.cc" runtime)
