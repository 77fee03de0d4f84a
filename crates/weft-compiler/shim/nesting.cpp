// Clang limits only brackets and includes. On other nesting it takes quadratic time or worse, or runs out of stack,
// before any consumer sees the declaration. So this watches the tokens as the parser takes them.

#include "nesting.h"

#include <clang/Basic/OperatorPrecedence.h>
#include <clang/Basic/Stack.h>
#include <clang/Lex/Preprocessor.h>
#include <clang/Sema/Scope.h>
#include <clang/Sema/Sema.h>
#include <clang/Sema/SemaConsumer.h>

#include <numeric>

using namespace clang;
using namespace llvm;

namespace {

constexpr unsigned MAX_OPERATORS = 16384;
constexpr unsigned MAX_STATEMENTS = 8192;
constexpr unsigned MAX_MACRO_TOKENS = 1 << 23;
constexpr unsigned LONG_TOKEN = 256;
// `src/spirv/types.rs` has the same two.
constexpr unsigned MAX_TYPE_DEPTH = 255;
constexpr unsigned MAX_TYPE_MEMBERS = 1 << 20;

// The stack's start, and the MiB of it that the parser may use. That catches what no other limit counts, such as `#if`.
thread_local const char *stack_start = nullptr;
thread_local unsigned max_stack = 0;

// Estimates the depth of the current expression's tree: a chain of operators of one precedence nests once for each.
class ExpressionDepth {
    // Unary and postfix operators, calls and casts.
    static constexpr unsigned TIGHTEST = prec::PointerToMember + 1;

    struct Bracket {
        // The depth at which it opens.
        unsigned outside = 0;
        // Whether its commas only separate items, as in an initialiser.
        bool is_list = true;
        // The operators of each precedence since the last looser one.
        std::array<unsigned, TIGHTEST + 1> chains{};
        // The depth of its deepest finished operand, which further operators may bury.
        unsigned operand = 0;
        unsigned open_conditions = 0;
        // Square brackets that directly follow each other.
        unsigned subscripts = 0;

        unsigned chained(unsigned from = 0) const { return std::accumulate(chains.begin() + from, chains.end(), 0u); }
        void end_item() { *this = {outside, is_list}; }
        void add(unsigned precedence) {
            operand = std::max(operand, chained(precedence + 1));
            std::fill(chains.begin() + precedence + 1, chains.end(), 0);
            chains[precedence]++;
        }
    };
    std::vector<Bracket> open{1};

public:
    unsigned get() const { return open.back().outside + open.back().chained() + open.back().operand; }

    unsigned subscripts() const { return open.back().subscripts; }

    // The last brace turned out to start statements.
    void enter_block() { open.back().is_list = false; }

    void take(tok::TokenKind kind) {
        Bracket &inner = open.back();
        inner.subscripts = kind == tok::l_square ? inner.subscripts + 1 : 0;
        switch (kind) {
        case tok::l_paren:
        case tok::l_square:
            inner.add(TIGHTEST);
            return open.push_back({inner.outside + inner.chained(), /*is_list=*/false});
        case tok::l_brace:
            return open.push_back({inner.outside + inner.chained()});
        case tok::r_paren:
        case tok::r_square:
        case tok::r_brace: {
            unsigned depth = inner.chained() + inner.operand;
            if (open.size() > 1) open.pop_back();
            open.back().operand = std::max(open.back().operand, depth);
            if (kind == tok::r_brace) open.back().end_item();
            return;
        }
        case tok::semi:
            return inner.end_item();
        case tok::comma:
            return inner.is_list ? inner.end_item() : inner.add(prec::Comma);
        case tok::question:
            inner.open_conditions++;
            return inner.add(prec::Conditional);
        case tok::colon:
            // Labels nest too.
            if (inner.open_conditions == 0) return inner.add(prec::Conditional);
            inner.open_conditions--;
            return;
        default:
            if (prec::Level level = getBinOpPrecedence(kind, true, true)) return inner.add(level);
            if (tok::getPunctuatorSpelling(kind) || kind == tok::kw_sizeof) inner.add(TIGHTEST);
        }
    }
};

class Limits final : public SemaConsumer {
    // Of a type, with the structs and arrays inside it. An array's elements count as one.
    struct Shape {
        uint64_t depth = 0, members = 0;
    };

    struct Expansions final : PPCallbacks {
        Limits &limits;

        explicit Expansions(Limits &limits) : limits(limits) {}
        void MacroExpands(const Token &name, const MacroDefinition &, SourceRange, const MacroArgs *) override {
            limits.count_preprocessed(name);
            // Macros that expand to nothing never yield a token at which to stop.
            if (limits.passed) name.getIdentifierInfo()->setHasMacroDefinition(false);
        }
    };

    CompilerInstance &clang;
    bool &passed;
    Sema *sema = nullptr;
    ExpressionDepth expression;
    // The depth and the flags of the scope in which the last token was met, if it is a brace.
    std::optional<std::pair<unsigned, unsigned>> before_brace;
    DenseMap<const TagDecl *, Shape> shapes;
    size_t parsed_tokens = 0, preprocessed_tokens = 0, known_types = 0;
    bool is_skipping = false;

    void check(uint64_t value, unsigned limit, StringRef subject, StringRef unit, SourceLocation place) {
        if (value <= limit || std::exchange(passed, true)) return;
        DiagnosticsEngine &log = clang.getDiagnostics();
        log.Report(place, log.getCustomDiagID(DiagnosticsEngine::Fatal, "%0 over the limit of %1 %2"))
            << subject << limit << unit;
    }

    void check_type(Shape shape, SourceLocation place) {
        check(shape.depth, MAX_TYPE_DEPTH, "the nesting of structs and arrays is", "levels", place);
        check(shape.members, MAX_TYPE_MEMBERS, "the struct, with those inside it, is", "members", place);
    }

    Shape shape_of(const clang::Type *type) const {
        unsigned arrays = 0;
        for (; const clang::ArrayType *array = type->getAsArrayTypeUnsafe(); arrays++)
            type = array->getElementType().getTypePtr();
        Shape element = shapes.lookup(type->getAsTagDecl());
        return {element.depth + arrays, element.members};
    }

    void count_preprocessed(const Token &token) {
        // Pasting can double a token's length at each step, so a long one counts by its bytes.
        preprocessed_tokens += !token.isAnnotation() && token.getLength() > LONG_TOKEN ? token.getLength() : 1;
        check(preprocessed_tokens, MAX_MACRO_TOKENS, "the expansion of macros is", "tokens", token.getLocation());
    }

    void follow_parser(const Token &token) {
        const Scope *scope = sema->getCurScope();
        if (!scope) return;
        std::pair<unsigned, unsigned> here{scope->getDepth(), scope->getFlags()};
        if (before_brace && before_brace != here && scope->isCompoundStmtScope()) expression.enter_block();
        before_brace = token.is(tok::l_brace) ? std::optional(here) : std::nullopt;
        expression.take(token.getKind());
        check(expression.get(), MAX_OPERATORS, "the nesting of operators is", "levels", token.getLocation());
        // A statement and its body have a scope each.
        check(scope->getDepth() / 2, MAX_STATEMENTS, "the nesting of statements is", "levels", token.getLocation());
        check_type({expression.subscripts()}, token.getLocation());
        for (auto &types = sema->getASTContext().getTypes(); known_types < types.size() && !passed; known_types++) {
            const clang::Type *type = types[known_types];
            if (isa<clang::ArrayType>(type)) check_type(shape_of(type), token.getLocation());
        }
    }

    // Clang parses on after a fatal error. This makes `token` the end of its file, directive or macro argument.
    void skip_to_end(Token &token) {
        if (std::exchange(is_skipping, true)) return;
        while (!token.isOneOf(tok::eof, tok::eod)) clang.getPreprocessor().LexUnexpandedToken(token);
        is_skipping = false;
    }

    void take(const Token &token) {
        size_t count = clang.getPreprocessor().getTokenCount();
        bool is_for_parser = std::exchange(parsed_tokens, count) != count;
        if (!is_for_parser || token.getLocation().isMacroID()) count_preprocessed(token);
        if (is_for_parser && !passed) follow_parser(token);
        size_t stack = stack_start ? stack_start - static_cast<const char *>(__builtin_frame_address(0)) : 0;
        check(stack >> 20, max_stack, "the nesting is", "MiB of stack", token.getLocation());
        // The preprocessor drops the bracket after a macro's name unseen, and would so lose the end.
        if (!passed || (token.is(tok::l_paren) && stack >> 20 <= max_stack)) return;
        // The token is the lexer's result, which its caller has yet to see.
        skip_to_end(const_cast<Token &>(token));
    }

public:
    Limits(CompilerInstance &clang, bool &passed) : clang(clang), passed(passed) {}

    void InitializeSema(Sema &started) override {
        sema = &started;
        Preprocessor &preprocessor = clang.getPreprocessor();
        preprocessor.addPPCallbacks(std::make_unique<Expansions>(*this));
        preprocessor.setPreprocessToken(true);
        preprocessor.setTokenWatcher([this](const Token &token) { take(token); });
    }

    void HandleTagDeclDefinition(TagDecl *tag) override {
        auto *record = dyn_cast<RecordDecl>(tag);
        if (!record) return;
        Shape whole;
        for (const FieldDecl *field : record->fields()) {
            Shape part = shape_of(field->getType().getTypePtr());
            whole = {std::max(whole.depth, part.depth + 1), whole.members + part.members + 1};
        }
        shapes[tag] = whole;
        check_type(whole, tag->getLocation());
    }
};

} // namespace

std::unique_ptr<ASTConsumer> watch_limits(CompilerInstance &clang, bool &passed) {
    return std::make_unique<Limits>(clang, passed);
}

// Clang takes every stack for one of 8 MiB. That far from where it believes the stack to start, it warns and goes on in
// a new thread, whose stack does have that size. This puts the believed start `depth` bytes down, out of reach.
extern "C" void weft_clang_use_stack(size_t depth) {
    stack_start = static_cast<const char *>(__builtin_frame_address(0));
    max_stack = (depth >> 20) * 4 / 5;
    void *unused = __builtin_alloca(depth);
    asm volatile("" : : "r"(unused));
    noteBottomOfStack(/*ForceSet=*/true);
}
