// The limits on nesting and on macros.
#pragma once

#include <clang/AST/ASTConsumer.h>
#include <clang/Frontend/CompilerInstance.h>

// A consumer that ends the compilation with an error, and sets `passed`, where the source passes a limit.
std::unique_ptr<clang::ASTConsumer> watch_limits(clang::CompilerInstance &clang, bool &passed);
