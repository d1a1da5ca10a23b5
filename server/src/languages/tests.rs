//! A source file and names with no file in, the line on which each is placed out.

use super::Symbol;
use crate::testing::Folder;

/// For a name that must not be placed.
const NOWHERE: u32 = 0;

#[track_caller]
fn check(file: &str, text: &str, cases: &[(&str, u32)]) {
    let folder = Folder::with(&[(file, text)]);
    // One name to a profile, so that none finds the file through another.
    let mistake = |&(name, wanted): &(&str, u32)| {
        let placed = folder.place(&format!("start;{name} 1\n"));
        let line = placed.functions[2].line;
        (line != wanted).then(|| format!("{name} is on {line}, not {wanted}"))
    };
    let mistakes: Vec<_> = cases.iter().filter_map(mistake).collect();
    assert!(mistakes.is_empty(), "{mistakes:#?}");
}

const CART: &str = "\
namespace Shop.Core;
class Cart : IDisposable {
  static Cart() {}
  public Cart(int n) {}
  public long Count {
    get { return 1; }
    set {}
  }
  public long Size => 1;
  public long this[int i] => i;
  long Total(int n) => n;
  long Total(string s) => 1;
  long Total(double d, long[] e) => 1;
  long Sum(List<int> xs) {
    return xs.Sum(x => x);
  }
  long Local(int n) {
    long Twice(int k) => k + n;
    return Twice(0);
  }
  async Task RunAsync() {
    await Run(async () => { await Task.Yield(); });
  }
  public static Cart operator -(Cart a, Cart b) => a;
  public static Cart operator -(Cart a) => a;
  public static implicit operator long(Cart a) => 1;
  public void Dispose() {}
  void IDisposable.Dispose() {}
  ~Cart() {}
  class Line { long Price() => 1; }
}
class Pool<T> {
  long Take<U>(T t, U u) => 1;
  async Task Fill<U>(U u) {}
}
class Tag(string text) {
  Tag(int a, int b) : this(null) {}
}
static class Enumerable { static int Sum(int n) => n; }
";

#[test]
fn csharp_is_found_by_the_names_of_dotnet_trace() {
    check(
        "Cart.cs",
        CART,
        &[
            ("App!Shop.Core.Cart..cctor()", 3),
            ("App!Shop.Core.Cart..ctor(int32)", 4),
            ("App!Shop.Core.Cart.get_Count()", 6),
            ("App!Shop.Core.Cart.set_Count(int64)", 7),
            ("App!Shop.Core.Cart.get_Size()", 9),
            ("App!Shop.Core.Cart.get_Item(int32)", 10),
            ("App!Shop.Core.Cart.Total(int32)", 11),
            ("App!Shop.Core.Cart.Total(class System.String)", 12),
            ("App!Shop.Core.Cart.Total(float64,int64[])", 13),
            ("App!Shop.Core.Cart+<>c.<Sum>b__13_0(int32)", 15),
            (
                "App!Shop.Core.Cart.<Local>g__Twice|14_0(int32,value class <>c__DisplayClass14_0&)",
                18,
            ),
            ("App!Shop.Core.Cart+<RunAsync>d__15.MoveNext()", 21),
            ("App!Shop.Core.Cart+<>c+<<RunAsync>b__15_0>d.MoveNext()", 22),
            (
                "App!Shop.Core.Cart.op_Subtraction(class Shop.Core.Cart,class Shop.Core.Cart)",
                24,
            ),
            (
                "App!Shop.Core.Cart.op_UnaryNegation(class Shop.Core.Cart)",
                25,
            ),
            ("App!Shop.Core.Cart.op_Implicit(class Shop.Core.Cart)", 26),
            ("App!Shop.Core.Cart.Dispose()", 27),
            ("App!Shop.Core.Cart.System.IDisposable.Dispose()", 28),
            ("App!Shop.Core.Cart.Finalize()", 29),
            ("App!Shop.Core.Cart+Line.Price()", 30),
            ("App!Shop.Core.Pool`1[System.__Canon]..ctor()", 32),
            ("App!Shop.Core.Pool`1[System.__Canon].Take(!0,!!0)", 33),
            (
                "App!Shop.Core.Pool`1+<Fill>d__2`1[System.__Canon,System.__Canon].MoveNext()",
                34,
            ),
            ("App!Shop.Core.Tag..ctor(class System.String)", 36),
            ("App!Shop.Core.Tag..ctor(int32,int32)", 37),
            ("System.Linq!System.Linq.Enumerable.Sum(int32)", NOWHERE),
            ("Lib!Other.Cart.Total(int32)", NOWHERE),
            ("App!Shop.Core.Cart+<>c..ctor()", NOWHERE),
            ("Cart::Total(int)", NOWHERE),
            ("Dispose", NOWHERE),
        ],
    );
}

#[test]
fn csharp_is_found_by_the_names_of_the_map_for_perf() {
    check(
        "Cart.cs",
        CART,
        &[
            (
                "instance void [App] Shop.Core.Cart::.ctor(int32)[MinOptJitted]",
                4,
            ),
            (
                "instance int64 [App] Shop.Core.Cart::Total(string)[MinOptJitted]",
                12,
            ),
            (
                "instance int64 [App] Shop.Core.Cart+<>c::<Sum>b__13_0(int32)[MinOptJitted]",
                15,
            ),
            (
                "int64 [System.Linq] System.Linq.Enumerable::Sum(int32)[QuickJitted]",
                NOWHERE,
            ),
        ],
    );
}

#[test]
fn top_level_statements_are_the_main_of_csharp() {
    let text = "using System;\nvar n = Helper();\nRun(() => n);\nstatic int Helper() => 1;\n\
        class Other { void Run() {} }\n";
    check(
        "Program.cs",
        text,
        &[
            ("App!Program.<Main>$(class System.String[])", 2),
            ("App!Program+<<Main>$>d__0.MoveNext()", 2),
            ("App!Program+<>c.<<Main>$>b__0_0()", 3),
            ("App!Program.<<Main>$>g__Helper|0_1()", 4),
            ("App!Other.Run()", 5),
            ("Lib!Lib.Other.Run()", NOWHERE),
        ],
    );
}

#[test]
fn kotlin_is_found_by_the_names_of_the_jvm() {
    let text = "\
package shop
class Bag(val n: Int) {
  constructor(s: String) : this(s.length)
  var size: Int
    get() = n
    set(v) {}
  fun weigh(k: Int = 1): Int {
    return call { x: Int ->
      call { x + k }
    }
  }
  internal fun pay(u: UInt) {}
  suspend fun load() {
    go { load() }
  }
  fun run() {
    val o = object : Runnable {
      override fun run() {}
    }
  }
  companion object {
    fun make() = Bag(1)
  }
}
fun String.sum(): Int = 1
fun String.sum(n: Int): Int = n
val String.half: Int
  get() = length / 2
fun main() {
  go { println() }
}
object Shelf {
  val bags = listOf(1)
}
";
    check(
        "my-bag.kt",
        text,
        &[
            ("shop/Bag.<init>(I)V", 2),
            ("shop/Bag.<init>(Ljava/lang/String|)V", 3),
            ("shop/Bag.getSize", 5),
            ("shop.Bag.setSize(int)", 6),
            ("shop/Bag.weigh_[j]", 7),
            ("shop/Bag.weigh$default", 7),
            ("shop/Bag.weigh$lambda$0", 8),
            ("shop/Bag.weigh$lambda$0$0", 9),
            ("shop/Bag.pay-WZ4Q5Ns$main", 12),
            ("shop/Bag$load$1.invokeSuspend", 13),
            ("shop/Bag.run", 16),
            ("shop/Bag$run$o$1.run", 18),
            ("shop/Bag$Companion.make", 22),
            ("shop/My_bagKt.sum(Ljava/lang/String|)I", 25),
            ("shop/My_bagKt.sum(Ljava/lang/String|I)I", 26),
            ("shop/My_bagKt.getHalf", 28),
            ("shop.My_bagKt.main", 29),
            ("shop/My_bagKt$main$1.invokeSuspend", 30),
            ("shop/Shelf.<clinit>", 32),
            ("shop/OtherKt.main", NOWHERE),
            ("kotlin/collections/CollectionsKt.main", NOWHERE),
            ("other/Bag.weigh", NOWHERE),
            ("shop/Bag$weigh$$inlined$sortedBy$1.invoke", NOWHERE),
            ("shop.main", NOWHERE),
            ("main", NOWHERE),
        ],
    );
    check(
        "main.kt",
        "fun main() {}\n",
        &[("MainKt.main", 1), ("main", NOWHERE)],
    );
    check(
        "a.kt",
        "@file:JvmName(\"Bags\")\npackage shop\nfun f() {}\n",
        &[("shop/Bags.f", 3), ("shop/AKt.f", NOWHERE)],
    );
}

#[test]
fn swift_is_found_by_its_demangled_names() {
    let text = "\
struct Box<T> {
  init(n: Int) {}
  func seal() {}
  func seal(with x: Int, _ y: T) -> Int {
    func twice(_ n: Int) -> Int { n }
    return xs.map { $0 }
  }
  var area: Int { 1 }
  var size: Int {
    get { 1 }
    set { }
  }
  subscript(i: Int) -> Int { 1 }
  static func + (a: Box, b: Box) -> Box { a }
  private func put(_ n: Int) {}
  private func put(_ s: String) {}
}
extension String { init(box: Int) {} }
class Lid { deinit {} }
func max(_ a: Int, _ b: Int) -> Int { a }
";
    check(
        "Sources/Shop/Box.swift",
        text,
        &[
            ("Box.init(n:)", 2),
            ("Box.seal()", 3),
            ("specialized Box.seal(with:_:)", 4),
            ("Shop.Box.seal(with: Swift.Int, _: A) -> Swift.Int", 4),
            (
                "generic specialization <Swift.Int> of Shop.Box.seal() -> ()",
                3,
            ),
            ("(1) await resume partial function for Box.seal()", 3),
            ("twice #1 (_:) in Box.seal(with:_:)", 5),
            ("closure #1 in Box.seal(with:_:)", 6),
            (
                "closure #1 (A) -> A in Shop.Box.seal(with: Swift.Int, _: A) -> Swift.Int",
                6,
            ),
            ("Box.area.getter", 8),
            ("Shop.Box.size.getter : Swift.Int", 10),
            ("Box.size.setter", 11),
            ("Box.subscript.getter", 13),
            ("static Box.+ infix(_:_:)", 14),
            ("Shop.Box.(put in _1A2B)(Swift.String) -> ()", 16),
            ("String.init(box:)", 18),
            (
                "(extension in Shop):Swift.String.init(box: Swift.Int) -> Swift.String",
                18,
            ),
            ("Lid.__deallocating_deinit", 19),
            ("Shop.max(_:_:)", 20),
            ("String.init(describing:)", NOWHERE),
            ("Box.init(from:)", NOWHERE),
            ("Swift.max<A where A: Swift.Comparable>(A, A) -> A", NOWHERE),
            ("Box.max(_:_:)", NOWHERE),
            ("Other.Box.seal()", NOWHERE),
            ("Box::seal()", NOWHERE),
            ("max(int, int)", NOWHERE),
        ],
    );
}

#[test]
fn zig_is_found_by_its_symbols() {
    let text = "\
const Oven = struct {
    pub fn heat(self: Oven) void {}
};
fn List(comptime T: type) type {
    return struct {
        fn push(x: T) void {}
    };
}
fn eql(x: anytype) void {
    const f = struct { fn less() void {} }.less;
}
export fn bake() void {}
test \"adds up\" {}
";
    check(
        "src/shop/a.zig",
        text,
        &[
            ("shop.a.Oven.heat", 2),
            ("a.List(u32).push", 6),
            ("a.List(a.Pair(.{ .n = 8 })).push", 6),
            ("a.eql__anon_22642", 9),
            ("a.eql__struct_22645.less", 10),
            ("bake", 12),
            ("a.test.adds up", 13),
            ("mem.eql__anon_4665", NOWHERE),
            ("shop.eql", NOWHERE),
            ("eql", NOWHERE),
        ],
    );
    check("src/mem.zig", text, &[("mem.eql__anon_4665", NOWHERE)]);
}

#[test]
fn lua_is_found_by_the_names_that_callers_use() {
    let text = "\
local function bake() end
function M.knead() end
function Cart:add() end
local n, rest = 1, function() end
M.cool = function() end
local t = { slice = function() end }
local function format() end
";
    check(
        "string/oven.lua",
        text,
        &[
            ("bake", 1),
            ("oven.lua:bake", 1),
            ("M.knead", 2),
            ("oven.knead", 2),
            ("Cart:add", 3),
            ("add", 3),
            ("rest", 4),
            ("M.cool", 5),
            ("slice", 6),
            ("n", NOWHERE),
            ("M.bake", NOWHERE),
            ("Set:add", NOWHERE),
            ("other.lua:bake", NOWHERE),
            ("string.format", NOWHERE),
        ],
    );
}

#[test]
fn a_lua_callback_under_the_name_of_a_parameter_has_not_moved() {
    let folder = Folder::with(&[("a.lua", "each(function()\n  work()\nend)\n")]);
    assert!(!folder.place("visit (a.lua:2) 1\n").functions[1].moved);
}

#[test]
fn cuda_is_found_behind_its_qualifiers() {
    let text = "\
template <int N>
__global__ void __launch_bounds__(256, 2)
saxpy(float* x) { extern __shared__ float s[]; }
struct __align__(16) Vec {
  __host__ __device__ __forceinline__ float dot(Vec v) const { return 1; }
};
void run() {
  saxpy<1><<<dim3(n >> 1), 256, 0, stream>>>(x);
}
__device__ float reduce(float x) { return x; }
";
    for file in ["a.cu", "a.cuh", "a.h"] {
        check(
            file,
            text,
            &[
                ("void saxpy<1>(float*)", 3),
                ("Vec::dot(Vec) const", 5),
                ("run()", 7),
                ("reduce(float)", 10),
                ("thrust::reduce(float)", NOWHERE),
            ],
        );
    }
}

#[test]
fn no_name_is_too_odd_to_read() {
    let pieces = [
        "", "é", "<", ">", "(", ")", "[", ".", "$", "::", "!", " in ", " #", ".ctor", "+ ", "<>",
    ];
    for a in pieces {
        for b in pieces {
            for c in pieces {
                Symbol::readings(&format!("{a}{b}{c}"));
                Symbol::readings(&format!("A.{a}b{b}{c}"));
            }
        }
    }
}
