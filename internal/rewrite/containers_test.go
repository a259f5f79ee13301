package rewrite_test

import (
	"fmt"
	"regexp"
	"testing"

	"github.com/instrument/instrument/internal/rewrite"
)

// Each root calls a usual function, or one that is kept in a container. With a usual one in
// sight, no guess at an unresolved call can make up for a container that is not followed.
func TestReachableThroughContainers(t *testing.T) {
	t.Parallel()
	// F is the function's type, and I an interface that F implements.
	containers := map[string]struct{ declare, put, get string }{
		"pointer":       {"var V atomic.Pointer[F]", "V.Store(&f)", "f = *V.Load()"},
		"swapped":       {"var V atomic.Pointer[F]", "V.CompareAndSwap(nil, &f)", "f = *V.Swap(nil)"},
		"interface":     {"var V atomic.Pointer[I]", "var i I = f; V.Store(&i)", "f = (*V.Load()).Call"},
		"inStruct":      {"var V atomic.Pointer[struct{ f F }]", "V.Store(&struct{ f F }{f})", "f = V.Load().f"},
		"inSlice":       {"var V atomic.Pointer[[]F]", "V.Store(&[]F{f})", "f = (*V.Load())[0]"},
		"inMap":         {"var V atomic.Pointer[map[int]F]", "V.Store(&map[int]F{0: f})", "for _, f = range *V.Load() {}"},
		"value":         {"var V atomic.Value", "V.Store(f)", "f = V.Load().(F)"},
		"valuePointer":  {"var V atomic.Value", "V.Swap(&f)", "f = *V.Load().(*F)"},
		"syncMap":       {"var V sync.Map", "V.LoadOrStore(0, f)", "x, _ := V.Load(0); f = x.(F)"},
		"syncRange":     {"var V sync.Map", "V.Store(0, f)", "V.Range(func(_, x any) bool { f, _ = x.(F); return true })"},
		"pool":          {"var V sync.Pool", "V.Put(&f)", "f = *V.Get().(*F)"},
		"poolNew":       {"var V sync.Pool", "V.New = func() any { return f }", "f = V.Get().(F)"},
		"unsafe":        {"var V unsafe.Pointer", "atomic.StorePointer(&V, unsafe.Pointer(&f))", "f = *(*F)(atomic.LoadPointer(&V))"},
		"word":          {"var V unsafe.Pointer", "V = *(*unsafe.Pointer)(unsafe.Pointer(&f))", "f = *(*F)(unsafe.Pointer(&V))"},
		"unsafeSlice":   {"var V []F", "V = unsafe.Slice(&f, 1)", "f = V[0]"},
		"punned":        {"var V struct{ a F }", "V.a = f", "f = (*struct{ b F })(unsafe.Pointer(&V)).b"},
		"converted":     {"type Vt struct{ a F }; var V struct{ a F }", "V.a = f", "f = Vt(V).a"},
		"returned":      {"var V F; func Vp() *F { return &V }", "*Vp() = f", "f = V"},
		"setThroughAny": {"var V F; var Va any = &V", "*Va.(*F) = f", "f = V"},
		"weak":          {"var V weak.Pointer[F]", "V = weak.Make(&f)", "f = *V.Value()"},
		"unique":        {"var V unique.Handle[I]", "V = unique.Make[I](f)", "f = V.Value().Call"},
		"list":          {"var V list.List", "V.PushBack(f)", "f = V.Front().Value.(F)"},
		"context":       {"var V context.Context", "V = context.WithValue(V, 0, f)", "f = V.Value(0).(F)"},
		"channel":       {"var V chan *F", "V <- &f", "select { case p := <-V: f = *p; default: }"},
		"reflected":     {"var V reflect.Value", "V = reflect.ValueOf(Kept)", "f = V.Interface().(func(A))"},
		"cloned":        {"var V map[int]F", "V[0] = f", "f = maps.Clone(V)[0]"},
	}
	source := `package main

import ("container/list"; "context"; "maps"; "reflect"; "sync"; "sync/atomic"; "unique"; "unsafe"; "weak")

var replaced bool

func main() {}
`
	ownName := regexp.MustCompile(`\b(A|F|I|V[atp]?|Kept|Usual|Unused|Keep|Root)\b`) // each case has its own of these
	rules := ""
	for name, c := range containers {
		rules += fmt.Sprintf("reachable %sRoot\n", name)
		source += ownName.ReplaceAllString(fmt.Sprintf(`
type A int
type F func(A)
type I interface{ Call(A) }
func (f F) Call(a A) { f(a) }
func Kept(A)   {}
func Usual(A)  {}
func Unused(A) {}
%s
func Keep() { f := F(Kept); _ = f; %s }
func Root() { f := F(Usual); if replaced { %s }; f(0) }
`, c.declare, c.put, c.get), name+"$0")
	}
	dir := module(t, "go.mod", "module example.com/m\n\ngo 1.24\n", "main.go", source)
	taken, err := plan(t, rewrite.Config{Dir: dir, Verb: rewrite.Build}, selection(rules)).TakenByRule(t.Context())
	check(t, err)
	for name := range containers {
		if reached := taken["reachable "+name+"Root"]; !reached["main."+name+"Kept"] || reached["main."+name+"Unused"] {
			t.Errorf("%s: the kept function is reached: %v; the unused one: %v", name, reached["main."+name+"Kept"], reached["main."+name+"Unused"])
		}
	}
}
