import re

import networkx as nx
import pandas as pd
import pytest

from causal_env.errors import InputError
from causal_env.files import UserFile
from causal_env.formats.graph import read_graph


def read(text, matrix=None):
    return read_graph(UserFile("g.txt", text.encode()), matrix)


def edges(graph):
    return (
        {f"{a}->{b}" for a, b in graph.directed}
        | {"--".join(sorted(pair)) for pair in graph.undirected}
        | {"<->".join(sorted(pair)) for pair in graph.bidirected}
    )


def graphml(body, default="directed"):
    keys = '<key id="d0" for="edge" attr.name="type"/><key id="d1" for="node" attr.name="name"/>'
    return f'<graphml>{keys}<graph edgedefault="{default}">{body}</graph></graphml>'


WRITERS = {
    "gml": lambda graph: ("\n".join(nx.generate_gml(graph)), None),
    "graphml": lambda graph: ("\n".join(nx.generate_graphml(graph)), None),
    "dot": lambda graph: (nx.nx_pydot.to_pydot(graph).to_string(), None),
    "edge list": lambda graph: (nx.to_pandas_edgelist(graph).to_csv(sep=";"), None),
    "matrix": lambda graph: (nx.to_pandas_adjacency(graph).iloc[::-1].to_csv(), "row-to-column"),
    "bare matrix": lambda graph: (
        nx.to_pandas_adjacency(graph, dtype=bool).T.to_csv(index=False),
        "column-to-row",
    ),
    "weights": lambda graph: (
        (nx.to_pandas_adjacency(graph) * -0.5).to_csv(index_label="cause", sep="\t", decimal=","),
        "row-to-column",
    ),
}


@pytest.mark.parametrize("writer", WRITERS)
def test_reads_what_other_libraries_write(writer):
    names = ["blood pressure", "IL-6", "é", "a,b", "x.1", "7", "NA", "nodes"]
    for seed in range(5):
        pairs = nx.gnp_random_graph(len(names), 0.6, seed=seed).edges
        truth = nx.DiGraph([(names[a], names[b]) for a, b in pairs])
        graph = read(*WRITERS[writer](truth))
        assert set(graph.nodes) == set(truth)
        assert edges(graph) == {f"{a}->{b}" for a, b in truth.edges}


@pytest.mark.parametrize(
    "text",
    [
        "dag { a -> b <-> a; b -- c }",
        "g <- dagitty('pdag{ b<-a  a<->b  c--b  b<->a }')\nplot(g)",
        'Graph\r\ndag {\r\nbb="0,0,1,1"\r\na -> b [pos="1,-2"]\r\na <-> b\r\nb -- c\r\n}.',
        "digraph G { a -> b; a -> b [dir=both, style=dashed]; b -> c [dir=none] }",
        "digraph { b -> a [dir=back]; {edge [dir=both] a:n -> b} c -> b [arrowhead=none] }",
        "/*\ndigraph { p -> q }\n*/\ndigraph { a -> b // c -> a\n a <-> b; b -- c } // a -> c",
        "graph { k=2 b -- c; a -- b [dir=forward]; a -- b [dir=both]; a -- c [style=invis] }",
        """digraph { 0 [label=a]; 1 [label=b]; 2 [label=c]; edge [dir=both]
           0 -> 1 [arrowtail=none]; 0 -> 1; 1 -> 2 [arrowtail=none, arrowhead=none] }""",
        "Graph Nodes:\na,b,c\n\nGraph Edges:\n1. a --> b dd\n2. a <-> b\n3. c --- b\n\nNotes:\nx",
        "My edges\n\nType;Cause;Effect\nDirected;a;b\nbidirected;b;a\n\nundirected;b;c\n",
        "from,relation,to\na,->,b\na,<->,b\nfrom,relation,to\nb,--,c\n",
        "from,sign,to\nb,←,a\na,↔,b\nb,undirected,c\n",
        'dag {\n"a" -> b\na b c\na <-> b // as a rule -> yes\nb -- c\n}',
        "source,target,bidirected,directed\na,b,FALSE,1\na,b,TRUE,1\nb,c,FALSE,0\n",
        """graph [ directed 1 node [id 0 label "a"] node [id 1 label "b"] node [id 2 label "c"]
           edge [source 0 target 1] edge [source 0 target 1 type "bidirected"]
           edge [source 1 target 2 directed 0] ]""",
        graphml(
            '<node id="n0"><data key="d1">a</data></node><node id="b"/><node id="c"/>'
            '<edge source="n0" target="b" directed="true"/><edge source="c" target="b"/>'
            '<edge source="n0" target="b"><data key="d0">bidirected</data></edge>',
            default="undirected",
        ),
    ],
)
def test_every_format_holds_three_kinds_of_edge(text):
    graph = read(text)
    assert sorted(graph.nodes) == ["a", "b", "c"]
    assert edges(graph) == {"a->b", "a<->b", "b--c"}
    assert len(graph.bidirected) == 1


def test_differences_that_do_not_show_make_no_new_variable():
    assert read("from,to\na,é 1\ne\u0301\u00a01\u200b,b\n").nodes == ("a", "é 1", "b")


def test_groups_and_chains():
    assert edges(read("dag { a -> {b -> c} <- d }")) == {"a->b", "a->c", "b->c", "d->b", "d->c"}
    assert edges(read("digraph { a, b -> c [label=<<b>x</b>>] }")) == {"a->c", "b->c"}


@pytest.mark.parametrize(
    "text",
    [
        "dag { u [latent] x [exposure] y [outcome] u -> {x y} }",
        "Graph\ndag { u [u] x [e] y [o] u -> {x y} }",
        "My graph dag { u [u] x [e] y [o] u -> {x y} }",
        'digraph { u [observed="no"] x [treatment=true] y [outcome=1, latent=false] u -> {x y} }',
        "digraph { {node [latent=true] u} x [exposure] y [outcome] u -> {x y} }",
    ],
)
def test_marks(text):
    graph = read(text)
    assert (graph.latent, graph.exposure, graph.outcome) == (("u",), ("x",), ("y",))
    assert (graph.diagram().nodes, graph.diagram().bidirected) == (("x", "y"), (("x", "y"),))


@pytest.mark.parametrize(
    ("kind", "edge"), [("←", "b->a"), ("<--", "b->a"), ("Undirected", "a--b"), ("none", "a->b")]
)
def test_a_column_of_kinds_is_found_by_its_cells(kind, edge):
    assert edges(read(f"from,remark,to\na,{kind},b")) == {edge}


def test_tetrad_names_may_hold_spaces():
    nodes = "Graph Nodes:\nage;blood pressure;blood sugar, fasting\n"
    listed = "1. age --> blood pressure dd nl\n2. blood sugar, fasting --> age\n"
    graph = read(f"{nodes}Graph Edges:\n{listed}\nNote: age --> sex is left out")
    assert edges(graph) == {"age->blood pressure", "blood sugar, fasting->age"}


def test_tetrad_marks_latent_variables_with_parentheses():
    assert read("Graph Nodes:\n(u);x\nGraph Edges:\n1. u --> x").latent == ("u",)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("pdag { a -> b -- c }", "undirected edges, but this has b -- c"),
        ("dag { a -> b -> c -> a }", "cycle (a -> b -> c -> a|b -> c -> a -> b|c -> a -> b -> c)"),
        ("dag { u [latent] a -> u -> a }", "cycle"),
        ("from,to\na,b\nb,a", "cycle"),
        ("dag { a -> a }", "a -> a is a self-loop"),
        ('dag { "a\x1b[2J" }', "printable"),
        ("dag { }", "no variables"),
        ("dag {\nage -> blood pressure\n}", 'line 2: write "blood pressure" in double quotes'),
        ("digraph {\n\n  heart rate -> y; // pulse\n}", 'line 3: write "heart rate"'),
        ("dag { u [latnet] u -> x }", "unknown mark 'latnet'; did you mean 'latent'"),
        ("dag { u [s] u -> x }", "marked selected"),
        ("from,arrow,to\na,o->,b", "line 2: unknown edge kind 'o->'.*If 'arrow' means"),
        ("mag { a -> b }", "this is a MAG"),
        ("dag {\na @-> b }", "line 2.*circle"),
        ("digraph { a -> b [dir=both, arrowtail=odot] }", "circle"),
        ("Graph Nodes:\na;b\nGraph Edges:\n1. a o-> b", "line 4, a o-> b.*circle"),
        ("Graph Nodes:\na;b\nGraph Edges:\n1. a => b", "line 4: expected an edge"),
        ("Graph Nodes:\na;b\nGraph Edges:\n1. a --> c", "line 4: unknown variable 'c'"),
        ("dag { s [selected] }", "selection bias"),
        ("dag {\n\nIL-6 -> y }", "line 3: expected a name .*'-6 -> y }'"),
        ("dag { a -> b", "ends inside the graph"),
        ("dag { a -> b }\nb -> c }", "line 2: more follows"),
        ("dag { a }\ndag { b }", "line 2: more follows"),
        ("dag " + "{" * 2000, "nest over"),
        ("digraph { u [latent=maybe] }", "node 'u': latent is 'maybe'"),
        ("graph [ node [id 0] edge [source 0 target 1] ]", "not valid GML"),
        ('graph [ node [id 0 label "a"] node [id 1 label "a"] ]', "a name of its own"),
        ("<graphml><graph>", "not valid XML"),
        (graphml('<node id="a"/><edge source="a" target="b"/>'), "unknown variable 'b'"),
        ("x", "found no graph"),
        ("a,b\nb,c\n", "needs the header from,to"),
        ("a,b\nfrom,to\nb,c\n", "line 1: this looks like data"),
        ("from,to\na,b\nb.,c\n", "line 3: 'b.' differs from 'b'"),
        ("from,to\na,b\n# b,c\n", "line 3: '# b' looks commented out"),
        ("from,to\na,\n", "line 2, column 'to': this cell is empty"),
        ("from,to\na,b\nB,c\n", "line 3: 'B' differs from 'b'"),
        ("from,to,type\na,b,correlated\n", "line 2: unknown edge kind 'correlated'"),
        (",a,b\na,0,1\nb,0,0\n", "this is a matrix.*--matrix row-to-column"),
    ],
)
def test_refusals_name_the_cause(text, message):
    with pytest.raises(InputError, match=f"^g.txt.*{message}"):
        read(text).diagram()


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("a,b\n0,-1\n1,0\n", "entries both ways"),
        ("a,b,c\n0,1,0\n0,0,1\n", "3 columns and 2 rows"),
        (",a,b\na,0,1\nc,0,0\n", "no row is labelled 'b'"),
        (",a,b\na,0,\nb,0,0\n", "line 2, column 'b': this cell is empty"),
        ("a,b\n1,1\n0,0\n", "self-loop"),
        ("0,1\n0,0\n", "2 columns and 1 rows"),
        ("0,1,0\n0,0,1\n0,0,0\n", "header"),
        ("dag { a }", "not a matrix"),
    ],
)
def test_bad_matrices(text, message):
    with pytest.raises(InputError, match=message):
        read(text, "row-to-column")


def test_published_diagrams_agree_with_a_search_for_their_arrows(shared):
    folder = shared / "data" / "diagrams"
    paths = [*folder.glob("*.dagitty"), *folder.glob("*.txt"), *folder.glob("*.dot")]
    assert len(paths) >= 11
    for path in [*paths, shared / "data" / "sachs" / "sachs.2005.ground.truth.graph.txt"]:
        text = path.read_text().replace('"', "").replace("-->", "->").replace("---", "--")
        found = re.findall(r"([\w.]+) (<->|->|--) ([\w.]+)", text)
        expected = {
            arrow.join((a, b) if arrow == "->" else sorted((a, b))) for a, arrow, b in found
        }
        graph = read_graph(UserFile.read(path))
        assert edges(graph) == expected, path.name
        for mark in ("latent", "exposure", "outcome"):
            assert list(getattr(graph, mark)) == re.findall(rf"(\S+) \[{mark}", text)


def test_published_exchange_files_and_matrices_agree_with_networkx(shared):
    folder = shared / "data" / "diagrams"
    for name, reader in [("asia.graphml", nx.read_graphml), ("dowhy_simple.gml", nx.read_gml)]:
        assert set(read_graph(UserFile.read(folder / name)).directed) == set(
            reader(folder / name).edges
        )
    path = folder / "r_write_csv_cpdag.csv"
    frame = pd.read_csv(path, index_col=0).rename(index=str)
    truth = nx.from_pandas_adjacency(frame, nx.DiGraph)
    assert edges(read_graph(UserFile.read(path), "row-to-column")) == {
        "--".join(sorted((a, b))) if truth.has_edge(b, a) else f"{a}->{b}" for a, b in truth.edges
    }
