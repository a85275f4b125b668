// steps.cc does only what has been asked up to this checkpoint, from 7 to 12.
#pragma once

constexpr int checkpoint = 12;
