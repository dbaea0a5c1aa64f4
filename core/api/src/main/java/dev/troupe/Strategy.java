package dev.troupe;

/** How a placement group's bundles lie on nodes. */
public enum Strategy {
    /** On as few nodes as is easy. */
    PACK,

    /** On different nodes while there are any, and then wherever there is room. */
    SPREAD,

    /** All on one node. */
    STRICT_PACK,

    /** Each on a node of its own. */
    STRICT_SPREAD
}
