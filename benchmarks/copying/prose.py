"""Model-written phrases from which simulated students build written answers and comments.

A student makes most of the points, in their own order, and takes one choice from each bracket. The
first choices are the likeliest. So two honest answers share far more than real ones would.
"""

import re

POINTS = {
    "why_cost_never_rises": [
        "{In the assign step|When we assign|During assignment|The first step is safe because}"
        " {each point|every point|a data point|every row of X} {goes to|is assigned to|moves to|"
        "picks} {the nearest|its closest|the closest|the best} {centroid|center|cluster mean}, {so|"
        "which means|and therefore|hence} {its distance|the squared distance|its term in the sum|"
        "its contribution} {cannot increase|can only go down|stays the same or drops|never grows}.",
        "{The update step|Updating|The second step|Then the algorithm} {moves|sets|puts|replaces}"
        " {each centroid|the centroids|every center} {to the mean of|at the average of|in the "
        "middle of} {its points|the cluster|the points assigned to it}, {and the mean|which|and "
        "this} {minimizes|minimises|is the minimizer of|gives the smallest value of} {the sum of "
        "squared distances|the squared error|the cost for fixed labels|$J$}.",
        "{There are only|We have|The data allows} {finitely many|a finite number of|at most $k^N$}"
        " {assignments|labelings|ways to split the points|partitions}, {and|while|and since} {the "
        "cost never goes up|none can be visited twice|J is non-increasing}, {so it must|it has to|"
        "the algorithm will} {stop changing|converge|settle|get stuck} {eventually|after finitely "
        "many rounds|at some point|in the end}.",
        "{This does not mean|It does not follow|We cannot conclude|Nothing guarantees} that "
        "{k-means|it|the algorithm|the method} {finds|reaches|ends in|returns} {the best "
        "clustering|the global minimum|the optimal solution}, {because|since|as} {it can get stuck "
        "in|it may stop at|we might only get} {a local minimum|a local optimum|a bad solution}.",
        "{The result|The outcome|Where it ends|The final cost} {depends on|is decided by|changes "
        "with} {the initialization|the starting centroids|the first guess|where we start}{|, as we "
        "saw above|, so we should run it several times|, which is why k-means++ helps}.",
    ],
    "kmeans_beside_pca": [
        "{In k-means|With k-means|For clustering} {each row of Z|every row of $Z$|the code of a "
        "digit} {is one-hot|has a single 1|has only one nonzero entry|selects one centroid}, {so|"
        "which means that|and thus} {each digit|every image|a sample} {is replaced by|is "
        "approximated by|becomes} {one of ten centroids|its cluster mean|a single prototype}.",
        "{PCA|On the other hand PCA|In contrast, PCA|But PCA} {allows|can use|is free to choose}"
        " {any real numbers|arbitrary coefficients|continuous weights} {in Z|for each digit|there},"
        " {so it can|and can therefore|which lets it} {mix|combine|add up} {all ten components|the "
        "rows of W|several directions} {and fit better|for a lower error|to get much closer}.",
        "{However|Still|In return|One advantage is that} k-means {gives|provides|produces} {a "
        "label|a hard assignment|a cluster|a group} {for each digit|for every point|per image}{|, "
        "which is very cheap to store|, which compresses more|, and PCA does not}.",
        "{Also|Second|Moreover|Another thing is that} {the centroids|its rows of W|the cluster "
        "centers} {look like real digits|are easy to interpret|are averages of actual images}, "
        "{while|whereas|but} {the components|principal components|the PCA directions} {have "
        "negative values|are hard to read|do not|look like noise}.",
    ],
    "why_unit_length": [
        "{If we scale|Multiplying|When you stretch|Scaling} {u|the vector|$u$|the direction} {by a "
        "constant c|by 2|by some factor|up} {then the variance|the variance of z|means the "
        "spread} {grows by the square|is multiplied too|gets larger|goes up quadratically}, {even "
        "though|although|but} {the line is the same|the direction has not changed|the data is "
        "unchanged}.",
        "{Without the constraint|Without that rule|If any length were allowed|Otherwise} {the "
        "search|the optimization|PCA|we} {would|could} {just make u longer|never stop|go to "
        "infinity|pick a huge vector}{ and there would be no maximum|, so the problem is "
        "unbounded| and learn nothing about the data|}.",
        "{With unit length|With the rule|When the norm is 1|For a unit vector} {$z_i$|z_i|the dot "
        "product|each number} {is|gives|measures|equals} {the signed length|the coordinate|the "
        "position|the size} of {the projection|the point's shadow|$x_i$} {on the line|along u|in "
        "that direction}.",
        "{So|This way|That is why|Therefore} {all directions|different directions|the candidates}"
        " {can be compared fairly|are on the same scale|only differ by their angle}{|, as the "
        "figure shows|, like in the left plot| and only the data matters}.",
    ],
    "whitening_and_noise": [
        "{Whitening|The transform|To whiten, we} {divides|rescales|scales} {each component|every "
        "score|each direction} by {its standard deviation|the square root of its eigenvalue|"
        "$\\sqrt\\lambda$}, {so|which means|and therefore} {the noise|any noise|the added noise}"
        " {is amplified|blows up|becomes huge|dominates} {where the variance is small|in the last "
        "components|in directions with little signal}.",
        "{We stopped at 61|We only use 61|Three components are left out} {because|since|as} {the "
        "last three eigenvalues|the remaining variances|their variances} are {zero|basically 0|"
        "numerically zero}{ and we would divide by zero|, so whitening is undefined| (some pixels "
        "are always blank)|}.",
        "{Before a classifier|In practice|For classification|To fix this} I would {keep only|"
        "retain|use just} {the top|the first|the leading|the largest} {30|20|40|few} {components|"
        "directions|PCs}{| or add a small epsilon| that explain most of the variance}.",
        "{The cost is that|The downside is that|But then|Unfortunately} {we lose|this throws away|"
        "you give up} {some information|fine details|part of the signal} {in the dropped "
        "directions|that might be useful|about the digits}{| and cannot reconstruct exactly|, "
        "which may hurt accuracy}.",
    ],
}
COMMENT = (
    "{compute|calculate|get|find|first we need|now take} {the mean|the distances|the result|the "
    "squared distances|the shape|the values|the matrix|the indices}{| for each point| of the data| "
    "using broadcasting| along the rows| as in the lecture|, see the hint above}"
)


def phrase(chance, pattern):
    def choose(found):
        choices = found[1].split("|")
        return chance.choices(choices, [1 / (rank + 1) for rank in range(len(choices))])[0]

    return re.sub(r"\{(.*?)\}", choose, pattern)


def essay(chance, question):
    points = [it for it in POINTS[question] if chance.random() < 0.9]
    points.sort(key=lambda it: POINTS[question].index(it) + chance.gauss(0, 0.5))
    return " ".join(phrase(chance, it) for it in points)
