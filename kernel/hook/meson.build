kernel_sources += files('activity.cpp', 'call.cpp', 'choice.cpp', 'hooks.cpp', 'life.cpp', 'messages.cpp', 'window_calls.cpp')
