package dev.troupe.internal.cli;

import picocli.CommandLine.Command;

/** Groups the listings, one subcommand for each kind. */
@Command(
        name = "list",
        description = "Lists what a cluster holds.",
        synopsisSubcommandLabel = "KIND",
        commandListHeading = "Kinds:%n",
        subcommands = {
            ListJobsCommand.class,
            ListWorkCommand.Tasks.class,
            ListWorkCommand.Actors.class,
            ListGroupsCommand.class,
            ListObjectsCommand.class,
            ListEventsCommand.class
        })
final class ListCommand {}
