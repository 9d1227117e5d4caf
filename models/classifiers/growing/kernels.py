"""Growing a tree. One file, since the compiler's cache does not follow calls into another.

Numbers, categories and terms are all searched alike: the node's rows are put in groups of equal
value, and `_scan` moves the groups across the split one by one, at a cost that does not depend
on the number of classes. A term's groups come from its non-zeros alone.

A forest draws a node's terms as a run from each sector of the shuffled vocabulary. Each term has
the usual chance, and a run's non-zeros lie side by side, both by term and within each row.
"""

from typing import NamedTuple

import numpy as np

from models.arrays import Floats, Integers, bare_kernel, whole
from models.classifiers.growing.index import Columns, Terms
from models.classifiers.growing.workspace import (
    CELLS_PER_ROW,
    RADIX_BITS,
    Bag,
    Groups,
    Limits,
    Search,
)
from models.members.nodes import ANY_NUMBER, BY_LEVELS, LEAF, Nodes

TIE = 1e-10  # purities closer than this share of a node's weight differ only by rounding
LOWER_HALF = 2**32 - 1
FEW_KEYS = 40  # insertion sorts this many faster than a radix sort
TERMS_AT_ONCE = 2048  # so that their non-zeros stay in the processor's cache
POWER_ITERATIONS = 8
# The costs of searching by row, in units of one non-zero read in order.
ROW_COST, HIT_COST = 40, 12
# Knuth's 64-bit linear congruential generator.
MULTIPLIER, INCREMENT = np.uint64(6364136223846793005), np.uint64(1442695040888963407)


class Node(NamedTuple):
    start: int
    end: int
    weight: float
    mass: float  # `_mass` summed over the classes
    classes: int  # how many are present
    majority: int
    entropy: bool
    min_leaf: int


class Split(NamedTuple):
    purity: float
    feature: int
    threshold: float
    missing_left: bool
    level_count: int


@bare_kernel
def _mass(weight: float, entropy: bool) -> float:
    if entropy:
        return weight * np.log(weight) if weight > 0 else 0.0
    return weight * weight


@bare_kernel
def _purity(mass: float, weight: float, entropy: bool) -> float:
    """Minus the weighted impurity, up to a term that is the same for every split of a node."""
    if entropy:
        return mass - _mass(weight, entropy)
    return min(mass / weight, weight) if weight > 0 else 0.0


@bare_kernel
def _scan(groups: Groups, steps: int, node: Node, best: float) -> tuple[float, int, int]:
    """The purest split along `groups.order`: its purity, steps (0 unless it beats `best`), rows."""
    starts, _, labels, weights, rows, order, totals, moved = groups
    entropy, most = node.entropy, node.end - node.start - node.min_leaf
    inside, outside, weight, count = 0.0, node.mass, 0.0, 0
    best_steps = best_count = 0
    for step in range(steps):
        group, sign = (order[step], 1) if order[step] >= 0 else (~order[step], -1)
        for entry in range(starts[group], starts[group + 1]):
            label = labels[entry]
            before, total = moved[label], totals[label]
            after = moved[label] = before + sign * weights[entry]
            inside += _mass(after, entropy) - _mass(before, entropy)
            outside += _mass(total - after, entropy) - _mass(total - before, entropy)
            weight += sign * weights[entry]
            count += sign * rows[entry]
        if node.min_leaf <= count <= most:
            rest = node.weight - weight
            purity = _purity(inside, weight, entropy) + _purity(outside, rest, entropy)
            if purity > best + TIE * node.weight:
                best, best_steps, best_count = purity, step + 1, count
    return best, best_steps, best_count


@bare_kernel
def _reset(groups: Groups, count: int) -> None:
    """Move `count` groups back after a scan."""
    if groups.starts[count] < len(groups.moved):
        for entry in range(groups.starts[count]):
            groups.moved[groups.labels[entry]] = 0.0
    else:
        for label in range(len(groups.moved)):
            groups.moved[label] = 0.0


@bare_kernel
def _sort(keys: Integers, spare: Integers, buckets: Integers, count: int, largest: int) -> None:
    """Sort the first keys by their upper halves, none of which is above `largest`."""
    if count <= FEW_KEYS:
        for at in range(1, count):
            key = keys[at]
            while at > 0 and keys[at - 1] > key:
                keys[at] = keys[at - 1]
                at -= 1
            keys[at] = key
        return
    shift, mask = 32, 2**RADIX_BITS - 1
    while largest:
        for digit in range(mask + 1):
            buckets[digit] = 0
        for at in range(count):
            spare[at] = keys[at]
            buckets[(keys[at] >> shift) & mask] += 1
        total = 0
        for digit in range(mask + 1):
            buckets[digit], total = total, total + buckets[digit]
        for at in range(count):
            digit = (spare[at] >> shift) & mask
            keys[buckets[digit]] = spare[at]
            buckets[digit] += 1
        shift += RADIX_BITS
        largest >>= RADIX_BITS


@bare_kernel
def _group_column(
    codes: Integers, missing: int, bag: Bag, node: Node, groups: Groups, search: Search
) -> int:
    """Group the node's rows by ascending code, and return the number of groups."""
    size, classes = node.end - node.start, len(groups.totals)
    rows, count, entries = bag.rows[node.start : node.end], 0, 0
    if (missing + 1) * classes <= CELLS_PER_ROW * size:
        for at in range(np.uint64(size)):
            row = np.uint32(rows[at])  # unsigned, which spares the test for a negative index
            own = np.uint64(codes[row] * classes + bag.labels[row])
            search.cell_weights[own] += bag.weights[row]
            search.cell_rows[own] += 1
        for code in range(missing + 1):
            groups.starts[count], groups.codes[count] = entries, code
            for label in range(classes):
                cell = code * classes + label
                groups.labels[entries] = label
                groups.weights[entries] = search.cell_weights[cell]
                groups.rows[entries] = search.cell_rows[cell]
                entries += search.cell_rows[cell] > 0
                search.cell_weights[cell], search.cell_rows[cell] = 0.0, 0
            count += entries > groups.starts[count]
    else:
        for at in range(size):
            row = rows[at]
            search.keys[at] = whole(codes[row]) << 32 | row
        _sort(search.keys, search.spare, search.buckets, size, missing)
        entries, previous = size, -1
        for at in range(size):
            code, row = search.keys[at] >> 32, search.keys[at] & LOWER_HALF
            groups.starts[count], groups.codes[count] = at, code
            count += code != previous
            previous = code
            groups.labels[at], groups.weights[at] = bag.labels[row], bag.weights[row]
            groups.rows[at] = 1
    groups.starts[count] = entries
    return count


@bare_kernel
def _try_number(
    columns: Columns, column: int, count: int, node: Node, groups: Groups, best: Split
) -> Split:
    """Every threshold, with missing values on the right and then, if there are any, on the left."""
    holes = int(groups.codes[count - 1] == columns.missing[column])
    for lead in range(holes + 1):
        groups.order[0] = count - 1
        for step in range(lead, count - 1):
            groups.order[step] = step - lead
        purity, steps, rows = _scan(groups, count - 1, node, best.purity)
        _reset(groups, count)
        if not steps:
            continue
        threshold, above = ANY_NUMBER, steps - lead
        if above < count - holes:
            first = columns.value_starts[column]
            low = columns.values[first + groups.codes[max(above - 1, 0)]]
            high = columns.values[first + groups.codes[above]]
            threshold = low / 2 + high / 2
            if threshold <= low:  # neighbouring floats
                threshold = high
        missing_left = lead == 1 if holes else 2 * rows >= node.end - node.start
        best = Split(purity, column, threshold, missing_left, 0)
    return best


@bare_kernel
def _order_levels(count: int, node: Node, groups: Groups, search: Search) -> None:
    """Order groups by their share of one class, which puts two classes' best split in reach.

    More classes go by the first principal component of the shares (Coppersmith, Hong, Hosking).
    """
    starts, _, labels, weights, _, order, totals, _ = groups
    scores, leanings = search.scores, search.leanings
    for label in range(len(totals)):
        # Uneven, lest the start be at right angles to the component.
        leanings[label] = 1.0 if label == node.majority else -0.5 / (label + 1)
    extent = 0.0
    for _ in range(POWER_ITERATIONS if node.classes > 2 else 1):
        centre = extent = 0.0
        for label in range(len(totals)):
            centre += leanings[label] * totals[label] / node.weight
        for group in range(count):
            score = weight = 0.0
            for entry in range(starts[group], starts[group + 1]):
                score += weights[entry] * leanings[labels[entry]]
                weight += weights[entry]
            scores[group] = score / weight - centre
            extent = max(extent, abs(scores[group]))
        extent += TIE
        for label in range(len(totals)):
            leanings[label] = 0.0
        for group in range(count):
            for entry in range(starts[group], starts[group + 1]):
                leanings[labels[entry]] += weights[entry] * scores[group] / (extent * node.weight)
    for group in range(count):
        search.keys[group] = whole((scores[group] / extent + 1) * 2**29) << 32 | group
    _sort(search.keys, search.spare, search.buckets, count, whole(2**30))
    for step in range(count):
        order[step] = search.keys[step] & LOWER_HALF


@bare_kernel
def _order_subsets(count: int, order: Integers) -> int:
    """A Gray code: visits each way to part the groups in two, moving one group a step."""
    steps = (1 << (count - 1)) - 1
    for step in range(1, steps + 1):
        group = 0
        while not step >> group & 1:
            group += 1
        order[step - 1] = ~group if step >> (group + 1) & 1 else group
    return steps


@bare_kernel
def _try_category(
    missing: int,
    column: int,
    count: int,
    node: Node,
    exhaustive: int,
    groups: Groups,
    search: Search,
    levels: Integers,
    best: Split,
) -> Split:
    """Missing counts as a level. The smaller side is listed, so unseen levels join the larger."""
    if node.classes > 2 and count <= exhaustive:
        steps = _order_subsets(count, groups.order)
    else:
        _order_levels(count, node, groups, search)
        steps = count - 1
    purity, steps, rows = _scan(groups, steps, node, best.purity)
    _reset(groups, count)
    if not steps:
        return best
    goes_left, moved_left = search.goes_left, 2 * rows <= node.end - node.start
    goes_left[missing] = False
    for group in range(count):
        goes_left[groups.codes[group]] = not moved_left
    for step in range(steps):
        code = groups.codes[max(groups.order[step], ~groups.order[step])]
        goes_left[code] = not goes_left[code]
    listed = 0
    for group in range(count):
        if goes_left[groups.codes[group]] and groups.codes[group] != missing:
            levels[listed] = groups.codes[group]
            listed += 1
    return Split(purity, column, BY_LEVELS, goes_left[missing], listed)


@bare_kernel
def _find_hits(terms: Terms, low: int, high: int, bag: Bag, node: Node, search: Search) -> int:
    """Put in the keys' upper halves, in order, the node's non-zeros of terms `low` to `high`."""
    keys, size, hits = search.keys, node.end - node.start, 0
    first, stop = terms.starts[low], terms.starts[high]
    if size * (ROW_COST + HIT_COST * (stop - first) / len(bag.places)) > stop - first:
        for place in range(np.uint64(first), np.uint64(stop)):
            keys[np.uint64(hits)] = whole(place) << 32
            position = bag.places[np.uint32(terms.rows[place])]
            hits += whole(np.uint64(position - node.start) < np.uint64(size))
        return hits
    places, share = terms.row_places, low / len(terms.names)
    for row in bag.rows[node.start : node.end]:
        start, end = terms.row_starts[row], terms.row_starts[row + 1]
        at = start + int(share * (end - start))  # close, since the terms are shuffled
        while at > start and places[at - 1] >= first:
            at -= 1
        while at < end and places[at] < first:
            at += 1
        while at < end and places[at] < stop:
            keys[hits] = whole(places[at] - first) << 32
            hits += 1
            at += 1
    _sort(keys, search.spare, search.buckets, hits, stop - first)
    for hit in range(hits):
        keys[hit] += first << 32
    return hits


@bare_kernel
def _try_hits(
    terms: Terms,
    first_term: int,
    keys: Integers,
    hits: int,
    bag: Bag,
    node: Node,
    groups: Groups,
    best: Split,
) -> Split:
    end = 0
    while end < hits:
        start, term = end, terms.owners[keys[end] >> 32]
        while end < hits and keys[end] >> 32 < terms.starts[term + 1]:
            end += 1
        if end - start < node.min_leaf:
            continue
        count, previous = 0, np.float32(0)
        for entry in range(end - start):
            place = keys[start + entry] >> 32
            groups.starts[count], groups.codes[count], groups.order[count] = entry, place, count
            count += terms.values[place] != previous
            previous, row = terms.values[place], terms.rows[place]
            groups.labels[entry], groups.weights[entry] = bag.labels[row], bag.weights[row]
            groups.rows[entry] = 1
        groups.starts[count] = end - start
        purity, steps, _ = _scan(groups, count, node, best.purity)
        _reset(groups, count)
        if steps:
            high = np.float64(terms.values[groups.codes[steps - 1]])
            low = terms.values[groups.codes[steps]] if steps < count else 0.0
            best = Split(purity, first_term + term, (low + high) / 2, True, 0)
    return best


@bare_kernel
def _try_terms(
    terms: Terms,
    first_term: int,
    start: int,
    end: int,
    bag: Bag,
    node: Node,
    groups: Groups,
    search: Search,
    best: Split,
) -> Split:
    """The node's terms from `start` to `end`, dealt to the sectors in turn."""
    sectors, vocabulary, first = len(search.origins) - 1, len(terms.names), search.origins[-1]
    # In a small node few of the non-zeros are met, so a long run fits the cache too.
    room = TERMS_AT_ONCE * (len(bag.places) // (node.end - node.start))
    for sector in range(sectors):
        size = (vocabulary + sector) // sectors
        at, stop = (start + sector) // sectors, (end + sector) // sectors
        while at < stop:
            offset = (search.origins[sector] + at) % size  # a run wraps round within its sector
            low = (first + offset) % vocabulary
            step = min(stop - at, size - offset, vocabulary - low, room)
            hits = _find_hits(terms, low, low + step, bag, node, search)
            best = _try_hits(terms, first_term, search.keys, hits, bag, node, groups, best)
            at += step
        first += size
    return best


@bare_kernel
def _below(limit: int, random: Integers) -> int:
    random[0] = random[0] * MULTIPLIER + INCREMENT
    return whole(random[0] >> np.uint64(33)) * limit >> 31


@bare_kernel
def _columns_among(draws: int, columns: int, terms: int, random: Integers) -> int:
    """How many of so many features, drawn from these columns and terms, are columns."""
    if not terms:
        return draws
    found = 0
    for left in range(columns + terms, terms, -1):
        found += _below(left, random) < draws - found
    return found


@bare_kernel
def _best_split(
    columns: Columns,
    terms: Terms,
    bag: Bag,
    node: Node,
    limits: Limits,
    groups: Groups,
    search: Search,
    levels: Integers,
) -> Split:
    """Among `mtry` features; if none of them helps, among as many again, and so on."""
    purity = _purity(node.mass, node.weight, node.entropy)
    best = Split(purity, whole(LEAF), 0.0, False, whole(0))
    pool, random = search.pool, search.random
    first_term, width = len(pool), len(pool) + len(terms.names)
    is_drawn = limits.mtry < width
    for sector in range(len(search.origins) if is_drawn and width > first_term else 0):
        search.origins[sector] = _below(2**31, random)
    tried = columns_tried = 0
    while best.feature == LEAF and tried < width:
        draws, terms_tried = min(max(limits.mtry, 2 * tried), width) - tried, tried - columns_tried
        left = first_term - columns_tried, len(terms.names) - terms_tried
        more = _columns_among(draws, left[0], left[1], random)
        for at in range(columns_tried, columns_tried + more):
            other = at + _below(first_term - at, random) if is_drawn else at
            pool[at], pool[other] = pool[other], pool[at]
            column = whole(pool[at])
            missing = columns.missing[column]
            count = _group_column(columns.codes[column], missing, bag, node, groups, search)
            if count > 1 and columns.categorical[column]:
                exhaustive = limits.exhaustive_levels
                best = _try_category(
                    missing, column, count, node, exhaustive, groups, search, levels, best
                )
            elif count > 1:
                best = _try_number(columns, column, count, node, groups, best)
        start, end = terms_tried, terms_tried + draws - more
        best = _try_terms(terms, first_term, start, end, bag, node, groups, search, best)
        tried, columns_tried = tried + draws, columns_tried + more
    return best


@bare_kernel
def _part(
    columns: Columns, terms: Terms, bag: Bag, node: Node, split: Split, search: Search
) -> int:
    """Put the rows that go right at the end of the node's run, and return where they start."""
    rows, places = bag.rows, bag.places
    term = split.feature - len(columns.codes)
    if term >= 0:
        middle = node.end
        for key in search.keys[: _find_hits(terms, term, term + 1, bag, node, search)]:
            row = terms.rows[key >> 32]
            if terms.values[key >> 32] >= split.threshold:
                middle -= 1
                other = rows[middle]
                rows[places[row]], places[other] = other, places[row]
                rows[middle], places[row] = row, middle
        return middle
    codes, missing = columns.codes[split.feature], columns.missing[split.feature]
    first = columns.value_starts[split.feature]
    sides = search.keys  # found first, so that no write below waits for a read from afar
    if split.threshold == BY_LEVELS:
        for at in range(np.uint64(node.start), np.uint64(node.end)):
            sides[at] = search.goes_left[np.uint32(codes[np.uint32(rows[at])])]
    else:
        above = np.searchsorted(columns.values[first : first + missing], split.threshold)
        for at in range(np.uint64(node.start), np.uint64(node.end)):
            code = codes[np.uint32(rows[at])]
            sides[at] = (code < above) | (code == missing) & split.missing_left
    middle, rights = node.start, 0
    for at in range(np.uint64(node.start), np.uint64(node.end)):
        rows[np.uint64(middle)] = search.spare[np.uint64(rights)] = rows[at]
        middle += sides[at]
        rights += 1 - sides[at]
    for at in range(rights):
        rows[middle + at] = search.spare[at]
    if len(terms.rows):
        for at in range(node.start, node.end):
            places[rows[at]] = at
    return middle


@bare_kernel
def _tally(bag: Bag, start: int, end: int, sign: int, totals: Floats, class_rows: Integers) -> None:
    for row in bag.rows[start:end]:
        totals[bag.labels[row]] += sign * bag.weights[row]
        class_rows[bag.labels[row]] += sign


@bare_kernel
def _describe(start: int, end: int, totals: Floats, class_rows: Integers, limits: Limits) -> Node:
    weight = mass = 0.0
    classes = majority = 0
    for label in range(len(totals)):
        if class_rows[label] == 0:
            totals[label] = 0.0  # subtracting rows may have left a rounding error
            continue
        weight += totals[label]
        mass += _mass(totals[label], limits.entropy)
        if classes == 0 or totals[label] > totals[majority]:
            majority = label
        classes += 1
    return Node(start, end, weight, mass, classes, majority, limits.entropy, limits.min_leaf)


@bare_kernel
def grow(
    columns: Columns,
    terms: Terms,
    bag: Bag,
    limits: Limits,
    groups: Groups,
    search: Search,
    tree: Nodes,
    risks: Floats,
) -> tuple[int, int, int]:
    """Fill `tree` and `risks`, and return the numbers of nodes, levels and leaf values."""
    totals, class_rows, pending = groups.totals, search.class_rows, search.pending
    pending[0, 0], pending[0, 1], pending[0, 2] = 0, len(bag.rows), 0
    splits = leaves = levels = values = whole(0)
    waiting = 1
    while waiting:
        waiting -= 1
        start, end = whole(pending[waiting, 0]), whole(pending[waiting, 1])
        depth = pending[waiting, 2]
        for label in range(len(totals)):
            totals[label], class_rows[label] = 0.0, 0
        _tally(bag, start, end, whole(1), totals, class_rows)
        while True:  # down the left side
            node = _describe(start, end, totals, class_rows, limits)
            risk = risks[splits + leaves] = node.weight - totals[node.majority]
            too_small = end - start < max(limits.min_split, 2 * limits.min_leaf)
            if too_small or risk <= limits.min_risk or depth >= limits.max_depth:
                break
            listed = tree.levels[levels:]
            split = _best_split(columns, terms, bag, node, limits, groups, search, listed)
            if split.feature == LEAF:
                break
            tree.features[splits + leaves] = split.feature
            tree.thresholds[splits], tree.missing_left[splits] = split.threshold, split.missing_left
            tree.level_counts[splits] = split.level_count
            splits, levels, depth = splits + 1, levels + split.level_count, depth + 1
            middle = _part(columns, terms, bag, node, split, search)
            pending[waiting, 0], pending[waiting, 1], pending[waiting, 2] = middle, end, depth
            waiting += 1
            _tally(bag, middle, end, whole(-1), totals, class_rows)
            end = middle
        tree.features[splits + leaves] = LEAF
        tree.rows[leaves], tree.weights[leaves] = end - start, node.weight
        tree.value_counts[leaves] = node.classes
        leaves += 1
        for label in range(len(totals)):
            if class_rows[label]:
                tree.classes[values], tree.values[values] = label, totals[label] / node.weight
                values += 1
    return splits + leaves, levels, values
