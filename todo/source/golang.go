package source

import (
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"strings"
)

func (f *File) goFunctions() (functions []Function) {
	files := token.NewFileSet()
	parsed, err := parser.ParseFile(files, "", f.Text, parser.SkipObjectResolution)
	if err != nil {
		return nil // it is no part of a build that passes
	}
	offset := files.File(parsed.FileStart).Offset
	for _, decl := range goDeclarations(parsed) {
		function := Function{Name: decl.Name.Name, At: offset(decl.Name.Pos()), End: offset(decl.End())}
		if decl.Recv.NumFields() > 0 {
			function.Owner = strings.TrimPrefix(types.ExprString(decl.Recv.List[0].Type), "*")
		}
		// Results with names need no values to be written out.
		if results := decl.Type.Results; results.NumFields() > 0 && results.List[0].Names == nil {
			var named []string
			for _, result := range results.List {
				named = append(named, "_ "+f.Text[offset(result.Pos()):offset(result.End())])
			}
			function.hollow = []Edit{{offset(results.Pos()), offset(results.End()), "(" + strings.Join(named, ", ") + ")"}}
		}
		function.hollow = append(function.hollow, insert(offset(decl.Body.Lbrace)+1, " if true { return };"))
		functions = append(functions, function)
	}
	return functions
}

// goDeclarations returns the functions that have a body, with those that a package's variable holds.
func goDeclarations(file *ast.File) (decls []*ast.FuncDecl) {
	ast.Inspect(file, func(node ast.Node) bool {
		switch node := node.(type) {
		case *ast.FuncDecl:
			if node.Body != nil {
				decls = append(decls, node)
			}
		case *ast.ValueSpec:
			for i, value := range node.Values {
				if literal, ok := value.(*ast.FuncLit); ok && i < len(node.Names) {
					decls = append(decls, &ast.FuncDecl{Name: node.Names[i], Type: literal.Type, Body: literal.Body})
				}
			}
		default:
			return true
		}
		return false
	})
	return decls
}
