import static org.apache.spark.sql.functions.coalesce;
import static org.apache.spark.sql.functions.col;
import static org.apache.spark.sql.functions.collect_list;
import static org.apache.spark.sql.functions.explode;
import static org.apache.spark.sql.functions.lit;
import static org.apache.spark.sql.functions.size;
import static org.apache.spark.sql.functions.sum;

import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;

/** Ten rounds of page-rank on Spark's DataFrames, in one process, with the links kept in memory. */
public class SparkPageRank {
  public static void main(String[] arguments) {
    SparkSession spark = SparkSession.builder()
                             .master("local[2]")
                             .config("spark.driver.host", "127.0.0.1")
                             .config("spark.driver.bindAddress", "127.0.0.1")
                             .config("spark.ui.enabled", false)
                             .config("spark.local.dir", System.getenv("TMPDIR"))
                             .config("spark.sql.shuffle.partitions", 2)
                             .getOrCreate();
    Dataset<Row> links = spark.read()
                             .schema("node string, target string")
                             .option("sep", " ")
                             .csv(arguments[0])
                             .groupBy("node")
                             .agg(collect_list("target").as("targets"))
                             .cache();
    Dataset<Row> received = null;
    for (int round = 0; round < 10; ++round) {
      Dataset<Row> ranks =
          received == null ? links.withColumn("rank", lit(1.0)) : rank(links, received, "left");
      received = ranks
                     .select(explode(col("targets")).as("node"),
                         col("rank").divide(size(col("targets"))).as("share"))
                     .groupBy("node")
                     .agg(sum("share").as("received"));
    }
    rank(links, received, "full")
        .select("node", "rank")
        .write()
        .option("sep", "\t")
        .csv(arguments[1]);
    spark.stop();
  }

  private static Dataset<Row> rank(Dataset<Row> links, Dataset<Row> received, String join) {
    return links.join(received, new String[] {"node"}, join)
        .withColumn("rank", coalesce(col("received"), lit(0.0)).multiply(0.85).plus(0.15));
  }
}
