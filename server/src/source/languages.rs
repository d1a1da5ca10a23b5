//! What the grammar of each language calls its functions and scopes.

use std::path::Path;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Language {
    C,
    Cpp,
    Rust,
    Go,
    Fortran,
    Java,
    Python,
    JavaScript,
    TypeScript,
    Tsx,
    Php,
    Ruby,
}

/// What a kind of syntax node means to us.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Role {
    Function,
    /// Names a function if its value is one: `const f = () => …`.
    Binding,
    Macro,
    Scope,
    /// A scope for the rest of the file.
    Package,
}

impl Language {
    pub fn of(path: &Path) -> Option<Self> {
        Some(match path.extension()?.to_str()?.to_ascii_lowercase().as_str() {
            "c" => Self::C,
            "h" | "cc" | "cpp" | "cxx" | "c++" | "hh" | "hpp" | "hxx" | "inl" | "ipp" | "tcc" | "cu" | "cuh" => {
                Self::Cpp
            }
            "rs" => Self::Rust,
            "go" => Self::Go,
            "f" | "f90" | "f95" | "f03" | "f08" => Self::Fortran,
            "java" => Self::Java,
            "py" | "pyw" => Self::Python,
            "js" | "mjs" | "cjs" | "jsx" => Self::JavaScript,
            "ts" | "mts" | "cts" => Self::TypeScript,
            "tsx" => Self::Tsx,
            "php" => Self::Php,
            "rb" => Self::Ruby,
            _ => return None,
        })
    }

    pub fn grammar(self) -> tree_sitter::Language {
        match self {
            Self::C => tree_sitter_c::LANGUAGE,
            Self::Cpp => tree_sitter_cpp::LANGUAGE,
            Self::Rust => tree_sitter_rust::LANGUAGE,
            Self::Go => tree_sitter_go::LANGUAGE,
            Self::Fortran => tree_sitter_fortran::LANGUAGE,
            Self::Java => tree_sitter_java::LANGUAGE,
            Self::Python => tree_sitter_python::LANGUAGE,
            Self::JavaScript => tree_sitter_javascript::LANGUAGE,
            Self::TypeScript => tree_sitter_typescript::LANGUAGE_TYPESCRIPT,
            Self::Tsx => tree_sitter_typescript::LANGUAGE_TSX,
            Self::Php => tree_sitter_php::LANGUAGE_PHP,
            Self::Ruby => tree_sitter_ruby::LANGUAGE,
        }
        .into()
    }

    pub fn role(self, kind: &str) -> Option<Role> {
        let is_script = self.is_javascript();
        Some(match (self, kind) {
            (Self::C | Self::Cpp | Self::Python | Self::Php, "function_definition")
            | (Self::Rust, "function_item")
            | (Self::Go, "function_declaration")
            | (Self::Go | Self::Java | Self::Php, "method_declaration")
            | (Self::Java, "constructor_declaration")
            | (Self::Ruby, "method" | "singleton_method")
            | (Self::Fortran, "function" | "subroutine" | "program") => Role::Function,
            (
                _,
                "function_declaration" | "generator_function_declaration" | "function_expression" | "method_definition",
            ) if is_script => Role::Function,
            (
                _,
                "variable_declarator"
                | "pair"
                | "assignment_expression"
                | "field_definition"
                | "public_field_definition",
            ) if is_script => Role::Binding,
            (Self::C | Self::Cpp, "preproc_function_def" | "preproc_def") | (Self::Rust, "macro_definition") => {
                Role::Macro
            }
            (Self::Go, "package_clause")
            | (Self::Java, "package_declaration")
            | (Self::Php, "namespace_definition") => Role::Package,
            (Self::Cpp, "namespace_definition" | "class_specifier" | "struct_specifier" | "union_specifier")
            | (Self::Rust, "impl_item" | "trait_item" | "mod_item")
            | (Self::Python, "class_definition")
            | (Self::Ruby, "class" | "module")
            | (
                _,
                "class_declaration"
                | "abstract_class_declaration"
                | "interface_declaration"
                | "enum_declaration"
                | "record_declaration"
                | "trait_declaration",
            ) => Role::Scope,
            _ => return None,
        })
    }

    pub fn is_javascript(self) -> bool {
        matches!(self, Self::JavaScript | Self::TypeScript | Self::Tsx)
    }

    /// Whether a profile of machine code can name its functions. Java's do through perf's map files.
    pub fn is_compiled(self) -> bool {
        matches!(self, Self::C | Self::Cpp | Self::Rust | Self::Go | Self::Fortran | Self::Java)
    }

    /// Whether a function's recorded lines may be those of code that was inlined into it.
    pub fn inlines(self) -> bool {
        matches!(self, Self::C | Self::Cpp | Self::Rust | Self::Go | Self::Fortran) || self.is_javascript()
    }

    pub fn is_comment(self, trimmed_line: &str) -> bool {
        trimmed_line.starts_with(match self {
            Self::Python | Self::Ruby => "#",
            Self::Fortran => "!",
            _ => "//",
        }) || self.inlines()
            && trimmed_line.starts_with("/*")
            && trimmed_line.ends_with("*/")
            && trimmed_line.matches("*/").count() == 1
    }
}
